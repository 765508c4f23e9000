// What the examples need besides facerec: errors, files, pictures and a clock. Any failure ends the program with 2.

#ifndef SUPPORT_H
#define SUPPORT_H

#include <facerec.h>

#ifdef __cplusplus
extern "C" {
#endif

// Prints "subject: cause" and exits.
void die(const char *subject, const char *cause);

// Dies unless `status` is FACEREC_OK.
void check(facerec_status status, const char *subject);

// The built-in pack's engine, or that of the file that $FACEREC_PACK names.
facerec_engine *load_engine(void);

// A file's bytes, to be freed, or NULL if there is no such file.
uint8_t *read_file(const char *path, size_t *length);

// An 8-bit binary PPM file as a frame. It stands in for a camera: the next call reuses the pixels.
facerec_frame read_ppm(const char *path);

// Milliseconds since boot, sleep included.
double boot_time_ms(void);

#ifdef __cplusplus
}
#endif

#endif
