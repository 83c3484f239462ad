#include "job/mpi/function.h"

#include "channel/mpi_counters.h"

void function_read_letters(struct mpi_function *function)
{
    uint8_t at[128] = {0};
    for (size_t i = 0; function->letters[i]; i++)
        at[(size_t)function->letters[i]] = (uint8_t)(i + 1);
    function->amount = (struct amount){at['n'], at['N'], at['t'], at['T']};
    function->amount_in_place = (struct amount){at['m'], at['M'], at['u'], at['U']};
    function->buffer = at['b'];
    function->communicator = at['c'];
    function->destination = at['d'];
    function->rank = at['d'] ? at['d'] : at['e'] ? at['e'] : at['r'];
    function->root = at['R'];
    function->source = at['e'];
    function->message = at['g'];
    function->partitions = at['p'];
    function->status = at['s'] ? at['s'] : at['S'];
    function->request = at['q'];
    function->new_request = function->role == MPI_ROLE_PREPARES ? at['q'] : at['o'];
    function->outcome =
        (struct outcome){at['v'] ? at['v'] : at['w'], at['f'], at['k'], at['i'], at['v'], at['S']};
    function->is_large = at['p'] || function->name[mpi_name_length(function->name)];
    function->is_simple =
        at['n'] && at['t'] && !at['b'] && !at['p'] && !at['R'] && function->reach == REACH_ONE;
}

struct way *way_named(const char *symbol)
{
    bool is_twin = symbol[0] == 'P';
    if (strncmp(symbol + is_twin, "MPI_", 4) != 0)
        return NULL;
    const char *name = symbol + is_twin + 4;
    for (size_t i = 0; i < function_count; i++)
        if (functions[i].name[0] == name[0] && strcmp(functions[i].name, name) == 0)
            return &functions[i].ways[is_twin];
    return NULL;
}
