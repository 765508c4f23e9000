// Are two photos of one person? Exits with 0 for yes, 1 for no and 2 for an error.

#include <facerec.h>
#include <stdio.h>

#include "support.h"

int main(int argc, char **argv) {
    if (argc != 3) die("usage", "compare A.ppm B.ppm");
    facerec_engine *engine = load_engine();
    facerec_session *session;
    check(facerec_session_new(engine, &session), "the session");

    facerec_feature *features[2];
    for (int i = 0; i < 2; i++) {
        const char *path = argv[1 + i];
        facerec_frame frame = read_ppm(path);
        facerec_face face;
        check(facerec_session_find(session, &frame, FACEREC_SEARCH_PHOTO, FACEREC_PICK_LARGEST, &face), path);
        check(facerec_feature_new(engine, &features[i]), path);
        check(facerec_session_embed(session, &frame, &face, features[i]), path);
    }
    facerec_comparison result;
    check(facerec_compare(engine, features[0], features[1], 0, &result), "the comparison");
    printf("%s: score %.7f, threshold %.3f\n", result.same ? "same person" : "different people", result.score,
           result.threshold);

    facerec_feature_free(features[0]);
    facerec_feature_free(features[1]);
    facerec_session_free(session);
    facerec_engine_free(engine);
    return result.same ? 0 : 1;
}
