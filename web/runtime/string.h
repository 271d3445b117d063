#include <stddef.h>

#define memcpy __builtin_memcpy

int memcmp(const void *a, const void *b, size_t size);
int strcmp(const char *a, const char *b);
size_t strlen(const char *text);
size_t strspn(const char *text, const char *accepted);
char *strchr(const char *text, int wanted);
char *strstr(const char *text, const char *part);
