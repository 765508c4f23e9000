// One attempt to unlock, over files that stand in for a camera. Exits with 0 if accepted, 1 if not and 2 for an error.

#include <facerec.h>
#include <stdio.h>
#include <string.h>

#include "store.h"
#include "support.h"

enum { FRAME_MS = 100 };

int main(int argc, char **argv) {
    facerec_lock_options options = {.size = sizeof options};
    if (argc > 1 && strcmp(argv[1], "--no-liveness") == 0) {
        options.liveness = FACEREC_LIVENESS_OFF;
        argc--, argv++;
    }
    if (argc < 3) die("usage", "unlock [--no-liveness] STORE FRAME.ppm...");
    facerec_engine *engine = load_engine();
    store home;
    store_open(&home, argv[1], false);
    facerec_template *person = store_load(&home, engine);
    facerec_lock *lock = store_new_lock(&home, engine, &options);
    check(facerec_lock_add(lock, person), argv[1]);
    facerec_template_free(person);

    // With a camera, read the clock for each frame.
    uint64_t now_ms = (uint64_t)boot_time_ms();
    facerec_step step = {.outcome = FACEREC_OUTCOME_PENDING};
    for (int i = 2; i < argc && step.outcome == FACEREC_OUTCOME_PENDING; i++, now_ms += FRAME_MS) {
        facerec_frame frame = read_ppm(argv[i]);
        check(facerec_lock_feed(lock, &frame, now_ms, FACEREC_VERDICT_NONE, &step), argv[i]);
        if (step.hint != FACEREC_HINT_NONE) puts(facerec_hint_text(step.hint));
    }
    if (step.outcome == FACEREC_OUTCOME_PENDING) check(facerec_lock_cancel(lock, now_ms, &step), argv[1]);

    if (step.outcome == FACEREC_OUTCOME_ACCEPTED) {
        printf("welcome, %s\n", step.name);
    } else if (step.retry_after_ms > 0) {
        printf("locked out for %u s\n", (unsigned)(step.retry_after_ms + 999) / 1000);
    } else {
        printf("not accepted; attempts left: %u\n", (unsigned)step.attempts_left);
    }
    facerec_lock_free(lock);
    facerec_engine_free(engine);
    return step.outcome == FACEREC_OUTCOME_ACCEPTED ? 0 : 1;
}
