#include <host.h>

#define floor __builtin_floor
#define isfinite __builtin_isfinite
#define lround __builtin_lround

FROM_HOST(pow) double pow(double base, double exponent);
FROM_HOST(log10) double log10(double value);
