#define ERANGE 34
extern int errno;
