// One person's store: a private folder with the files "key", "template" and "lockout".
//
// A product keeps the key where its platform keeps secrets, such as a TPM or a keyring, and not beside the template.

#ifndef STORE_H
#define STORE_H

#include <facerec.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    const char *path;
    int folder;
    uint8_t key[FACEREC_KEY_BYTES];
} store;

// Opens the store, and keeps other processes out until this one ends. With `create`, it makes one if there is none.
void store_open(store *self, const char *path, bool create);

// Seals and stores the template, in place of the last.
void store_save(store *self, facerec_template *person);

// The stored template, to be freed.
facerec_template *store_load(store *self, const facerec_engine *engine);

// A lock that keeps its lockout record here, to be freed.
facerec_lock *store_new_lock(store *self, const facerec_engine *engine, const facerec_lock_options *options);

#ifdef __cplusplus
}
#endif

#endif
