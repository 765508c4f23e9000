// Times a picture through the C calls: finding the face, following it, and describing it.

#include <facerec.h>
#include <stdio.h>
#include <stdlib.h>

#include "support.h"

enum { FIND, TRACK, EMBED, STAGES, RUNS = 101 };

static int ascending(const void *a, const void *b) {
    double difference = *(const double *)a - *(const double *)b;
    return (difference > 0) - (difference < 0);
}

int main(int argc, char **argv) {
    if (argc != 2) die("usage", "frame_time FRAME.ppm");
    const char *path = argv[1];
    facerec_engine *engine = load_engine();
    facerec_session *session;
    facerec_feature *feature;
    check(facerec_session_new(engine, &session), "the session");
    check(facerec_feature_new(engine, &feature), "the feature");
    facerec_frame frame = read_ppm(path);

    double ms[STAGES][RUNS];
    for (int run = 0; run < RUNS; run++) {
        facerec_face face;
        double marks[STAGES + 1];
        marks[FIND] = boot_time_ms();
        check(facerec_session_find(session, &frame, FACEREC_SEARCH_CAMERA, FACEREC_PICK_LARGEST, &face), path);
        marks[TRACK] = boot_time_ms();
        check(facerec_session_track(session, &frame, &face), path);
        marks[EMBED] = boot_time_ms();
        check(facerec_session_embed(session, &frame, &face, feature), path);
        marks[STAGES] = boot_time_ms();
        for (int stage = 0; stage < STAGES; stage++) ms[stage][run] = marks[stage + 1] - marks[stage];
    }

    const char *names[STAGES] = {"find", "track", "embed"};
    printf("%ux%u on %s\n", (unsigned)frame.width, (unsigned)frame.height, facerec_engine_isa(engine));
    for (int stage = 0; stage < STAGES; stage++) {
        qsort(ms[stage], RUNS, sizeof(double), ascending);
        printf("%-5s  median %.2f ms  p95 %.2f ms\n", names[stage], ms[stage][RUNS / 2], ms[stage][RUNS * 95 / 100]);
    }
    facerec_feature_free(feature);
    facerec_session_free(session);
    facerec_engine_free(engine);
    return 0;
}
