#define _DEFAULT_SOURCE
#include "support.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

void die(const char *subject, const char *cause) {
    fprintf(stderr, "%s: %s\n", subject, cause);
    exit(2);
}

void check(facerec_status status, const char *subject) {
    if (status != FACEREC_OK) die(subject, facerec_last_error());
}

facerec_engine *load_engine(void) {
    const char *path = getenv("FACEREC_PACK");
    size_t length = 0;
    uint8_t *pack = path ? read_file(path, &length) : NULL;
    if (path && !pack) die(path, strerror(ENOENT));
    facerec_engine *engine;
    check(facerec_engine_new(pack, length, NULL, &engine), path ? path : "the built-in pack");
    free(pack);
    return engine;
}

uint8_t *read_file(const char *path, size_t *length) {
    FILE *file = fopen(path, "rb");
    if (!file && errno == ENOENT) return NULL;
    struct stat about;
    if (!file || fstat(fileno(file), &about) != 0) die(path, strerror(errno));
    *length = (size_t)about.st_size;
    uint8_t *bytes = malloc(*length + 1);
    if (!bytes || fread(bytes, 1, *length, file) != *length) die(path, "it cannot be read");
    fclose(file);
    return bytes;
}

// The next number of a PPM header, and the one space after it; 0 if there is none.
static uint32_t header_number(const uint8_t **at, const uint8_t *end) {
    for (bool in_comment = false; *at < end && (in_comment || isspace(**at) || **at == '#'); ++*at) {
        in_comment = (in_comment || **at == '#') && **at != '\n';
    }
    uint32_t number = 0;
    for (; *at < end && isdigit(**at) && number < 100000; ++*at) number = number * 10 + (uint32_t)(**at - '0');
    return *at < end && isspace(*(*at)++) ? number : 0;
}

facerec_frame read_ppm(const char *path) {
    static uint8_t *bytes;
    size_t length = 0;
    free(bytes);
    bytes = read_file(path, &length);
    if (!bytes) die(path, strerror(ENOENT));
    if (length < 2 || memcmp(bytes, "P6", 2) != 0) die(path, "it is not a binary PPM file");
    const uint8_t *at = bytes + 2, *end = bytes + length;
    facerec_frame frame = {.format = FACEREC_FORMAT_RGB};
    frame.width = header_number(&at, end);
    frame.height = header_number(&at, end);
    if (header_number(&at, end) != 255) die(path, "it is not an 8-bit PPM file");
    // facerec checks that the bytes are enough for the size.
    frame.planes[0] = (facerec_plane){.data = at, .length = (size_t)(end - at)};
    return frame;
}

double boot_time_ms(void) {
    struct timespec now;
    if (clock_gettime(CLOCK_BOOTTIME, &now) != 0) die("the clock", strerror(errno));
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}
