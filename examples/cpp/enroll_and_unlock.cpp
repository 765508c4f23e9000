// Enrols the person of one photo, and tries to unlock with another. Exits with 0 if accepted, 1 if not and 2 for an error.

#include <cstdio>
#include <facerec.hpp>

#include "store.h"
#include "support.h"

static facerec::Template enroll(const facerec::Engine &engine, const char *name, const char *path) {
    const facerec_frame frame = read_ppm(path);
    facerec::Enrollment enrollment;
    facerec::Template person;
    check(facerec_enrollment_new(engine.get(), facerec::out(enrollment)), path);
    check(facerec_enrollment_add_photo(enrollment.get(), &frame, FACEREC_PICK_LARGEST), path);
    check(facerec_enrollment_finish(enrollment.get(), name, facerec::out(person)), path);
    return person;
}

int main(int argc, char **argv) {
    if (argc != 5) die("usage", "enroll_and_unlock STORE NAME PHOTO.ppm PROBE.ppm");
    const facerec::Engine engine(load_engine());
    const auto person = enroll(engine, argv[2], argv[3]);
    store home;
    store_open(&home, argv[1], true);
    store_save(&home, person.get());

    facerec_lock_options options{};
    options.size = sizeof options;
    // Only because a still cannot turn its head. With a camera, leave liveness on.
    options.liveness = FACEREC_LIVENESS_OFF;
    const facerec::Lock lock(store_new_lock(&home, engine.get(), &options));
    check(facerec_lock_add(lock.get(), person.get()), argv[1]);
    check(facerec_lock_reset_lockout(lock.get()), argv[1]);

    const facerec_frame frame = read_ppm(argv[4]);
    facerec_step step{};
    for (auto now_ms = static_cast<uint64_t>(boot_time_ms()); step.outcome == FACEREC_OUTCOME_PENDING; now_ms += 500) {
        check(facerec_lock_feed(lock.get(), &frame, now_ms, FACEREC_VERDICT_NONE, &step), argv[4]);
    }
    if (step.outcome != FACEREC_OUTCOME_ACCEPTED) {
        std::puts("not accepted");
        return 1;
    }
    std::printf("welcome, %s\n", step.name);
}
