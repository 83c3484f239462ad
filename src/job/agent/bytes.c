// The agent's own copies of the functions that a compiler may call. The job's can belong to a sanitizer,
// which must not be entered from our signal handler. They stay hidden from the job.
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void *memcpy(void *restrict to, const void *restrict from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
int memcmp(const void *left, const void *right, size_t size);
int strcmp(const char *left, const char *right);
size_t strlen(const char *text);

void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
    size_t done = 0;
    for (; done + 16 <= size; done += 16)
        __builtin_memcpy((char *)to + done, (const char *)from + done, 16);
    for (; done < size; done++)
        ((char *)to)[done] = ((const char *)from)[done];
    return to;
}

void *memmove(void *to, const void *from, size_t size)
{
    bool goes_up = (uintptr_t)to < (uintptr_t)from;
    size_t done = 0;
    for (uint64_t word; done + sizeof word <= size; done += sizeof word) {
        size_t at = goes_up ? done : size - done - sizeof word;
        __builtin_memcpy(&word, (const char *)from + at, sizeof word);
        __builtin_memcpy((char *)to + at, &word, sizeof word);
    }
    for (; done < size; done++) {
        size_t at = goes_up ? done : size - done - 1;
        ((char *)to)[at] = ((const char *)from)[at];
    }
    return to;
}

void *memset(void *to, int byte, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)to)[i] = (uint8_t)byte;
    return to;
}

int memcmp(const void *left, const void *right, size_t size)
{
    for (const uint8_t *a = left, *b = right; size > 0; size--, a++, b++)
        if (*a != *b)
            return *a - *b;
    return 0;
}

int strcmp(const char *left, const char *right)
{
    for (; *left && *left == *right; right++)
        left++;
    return (uint8_t)*left - (uint8_t)*right;
}

size_t strlen(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}
