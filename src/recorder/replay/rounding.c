/* Whether two results differ only as sums in another order do. */
#include "recorder/replay/replay.h"

#include <math.h>

static const double MOST_FOR_FLOATS = 1e-3;
static const double MOST_FOR_DOUBLES = 1e-9;

/* Small integers look like subnormal numbers, and negative ones like NaN. */
static double number_at(const char *bytes, size_t float_bytes)
{
    float narrow = 0;
    double wide = 0;
    memcpy(float_bytes == sizeof narrow ? (void *)&narrow : &wide, bytes, float_bytes);
    if (float_bytes == sizeof narrow)
        return isnormal(narrow) || narrow == 0 ? narrow : NAN;
    return isnormal(wide) || wide == 0 ? wide : NAN;
}

/* A sum that nearly cancels keeps the error of its terms, so a small value is measured against the
 * usual size of those that differ. */
double rounding_difference(const void *expected, const void *found, size_t size, size_t float_bytes)
{
    if (!float_bytes || size % float_bytes)
        return memcmp(expected, found, size) ? INFINITY : 0;
    double exponents = 0;
    size_t count = 0;
    double most = 0;
    for (int measuring = 0; measuring < 2; measuring++) {
        double usual = measuring && count ? exp2(exponents / (double)count) : 0;
        for (size_t at = 0; at < size; at += float_bytes) {
            const char *left = (const char *)expected + at;
            const char *right = (const char *)found + at;
            if (memcmp(left, right, float_bytes) == 0)
                continue;
            double a = number_at(left, float_bytes);
            double b = number_at(right, float_bytes);
            double larger = fmax(fabs(a), fabs(b));
            if (isnan(a) || isnan(b))
                return INFINITY;
            if (larger > 0 && measuring)
                most = fmax(most, fabs(a - b) / fmax(larger, usual));
            else if (larger > 0)
                exponents += logb(larger), count++;
        }
    }
    return most <= (float_bytes == sizeof(float) ? MOST_FOR_FLOATS : MOST_FOR_DOUBLES) ? most
                                                                                       : INFINITY;
}
