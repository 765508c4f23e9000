#define _DEFAULT_SOURCE
#include "store.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support.h"

static uint8_t *read_entry(const store *self, const char *name, size_t *length) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s", self->path, name) >= PATH_MAX) die(self->path, strerror(ENAMETOOLONG));
    return read_file(path, length);
}

// Replaces a file in one step, and returns true only once it would survive a power cut.
static bool write_entry(const store *self, const char *name, const uint8_t *bytes, size_t length) {
    int file = openat(self->folder, "unfinished", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (file < 0) return false;
    bool is_synced = write(file, bytes, length) == (ssize_t)length && fsync(file) == 0;
    return close(file) == 0 && is_synced && renameat(self->folder, "unfinished", self->folder, name) == 0 &&
           fsync(self->folder) == 0;
}

static int32_t save_lockout(void *self, const uint8_t *record, size_t length) {
    return write_entry(self, "lockout", record, length) ? 0 : 1;
}

void store_open(store *self, const char *path, bool create) {
    if (create && mkdir(path, 0700) != 0 && errno != EEXIST) die(path, strerror(errno));
    *self = (store){.path = path, .folder = open(path, O_RDONLY | O_DIRECTORY)};
    // Two processes would each count their own failures.
    if (self->folder < 0 || flock(self->folder, LOCK_EX) != 0) die(path, strerror(errno));

    size_t length = 0;
    uint8_t *key = read_entry(self, "key", &length);
    if (key && length == sizeof self->key) {
        memcpy(self->key, key, length);
        explicit_bzero(key, length);
        free(key);
    } else if (key || faccessat(self->folder, "template", F_OK, 0) == 0) {
        die(path, "the key is lost; delete the store and enrol again");
    } else if (create) {
        check(facerec_key_generate(self->key, sizeof self->key), path);
        if (!write_entry(self, "key", self->key, sizeof self->key)) die(path, "the key cannot be saved");
    } else {
        die(path, "nobody is enrolled");
    }
}

void store_save(store *self, facerec_template *person) {
    const uint8_t *sealed;
    size_t length;
    check(facerec_template_seal(person, self->key, sizeof self->key, &sealed, &length), self->path);
    if (!write_entry(self, "template", sealed, length)) die(self->path, "the template cannot be saved");
}

facerec_template *store_load(store *self, const facerec_engine *engine) {
    size_t length = 0;
    uint8_t *sealed = read_entry(self, "template", &length);
    if (!sealed) die(self->path, "nobody is enrolled");
    facerec_template *person;
    check(facerec_template_open(engine, self->key, sizeof self->key, NULL, sealed, length, &person), self->path);
    free(sealed);
    if (facerec_template_is_stale(person)) store_save(self, person);
    return person;
}

facerec_lock *store_new_lock(store *self, const facerec_engine *engine, const facerec_lock_options *options) {
    size_t length = 0;
    uint8_t *record = read_entry(self, "lockout", &length);
    facerec_lock *lock;
    check(facerec_lock_new(engine, options, self->key, sizeof self->key, record, length, save_lockout, self, &lock),
          self->path);
    free(record);
    return lock;
}
