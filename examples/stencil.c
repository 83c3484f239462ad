// Heat spreads over a grid, in named regions.
//
//   cc -O2 -g -fopenmp stencil.c -o stencil $(pkg-config --cflags --libs sonde)
//   sonde --counters os,cache ./stencil
#include <sonde.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 2000, STEPS = 200, STEPS_BETWEEN_SUMS = 20 };

typedef double row[SIDE];

static void fill(row *grid)
{
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
            grid[i][j] = i == 0;
}

static void sweep(row *from, row *to)
{
    sonde_begin_team("sweep");
#pragma omp parallel for
    for (int i = 1; i < SIDE - 1; i++)
        for (int j = 1; j < SIDE - 1; j++)
            to[i][j] = (from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1]) / 4;
    sonde_end_team("sweep");
}

// It goes down the columns, which the cache counters show.
static double sum(row *grid)
{
    sonde_begin("sum");
    double heat = 0;
    for (int j = 0; j < SIDE; j++)
        for (int i = 0; i < SIDE; i++)
            heat += grid[i][j];
    sonde_end("sum");
    return heat;
}

int main(void)
{
    row *grids = malloc(sizeof(row[2 * SIDE]));
    if (!grids)
        return 1;
    row *halves[] = {grids, grids + SIDE};
    sonde_begin("fill");
    fill(halves[0]);
    fill(halves[1]);
    sonde_end("fill");

    double heat = 0;
    sonde_begin("solve");
    for (int step = 1; step <= STEPS; step++) {
        sweep(halves[(step + 1) % 2], halves[step % 2]);
        if (step % STEPS_BETWEEN_SUMS == 0)
            heat = sum(halves[step % 2]);
    }
    sonde_end("solve");
    printf("heat %.1f\n", heat);
    free(grids);
}
