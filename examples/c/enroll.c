// Enrols one person from photos. A product asks for its PIN or password first.

#include <facerec.h>
#include <stdio.h>

#include "store.h"
#include "support.h"

int main(int argc, char **argv) {
    if (argc < 4) die("usage", "enroll STORE NAME PHOTO.ppm...");
    facerec_engine *engine = load_engine();
    facerec_enrollment *enrollment;
    check(facerec_enrollment_new(engine, &enrollment), "the enrolment");
    for (int i = 3; i < argc; i++) {
        facerec_frame frame = read_ppm(argv[i]);
        check(facerec_enrollment_add_photo(enrollment, &frame, FACEREC_PICK_LARGEST), argv[i]);
    }
    facerec_template *person;
    check(facerec_enrollment_finish(enrollment, argv[2], &person), "the enrolment");

    store home;
    store_open(&home, argv[1], true);
    store_save(&home, person);
    // Without a lockout record, the first attempt would have to wait.
    facerec_lock *lock = store_new_lock(&home, engine, NULL);
    check(facerec_lock_reset_lockout(lock), argv[1]);
    printf("enrolled %s\n", facerec_template_name(person));

    facerec_lock_free(lock);
    facerec_template_free(person);
    facerec_enrollment_free(enrollment);
    facerec_engine_free(engine);
    return 0;
}
