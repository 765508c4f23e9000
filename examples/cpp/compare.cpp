// Are two photos of one person? Exits with 0 for yes, 1 for no and 2 for an error.

#include <cstdio>
#include <facerec.hpp>

#include "support.h"

static facerec::Feature describe(const facerec::Engine &engine, const char *path) {
    const facerec_frame frame = read_ppm(path);
    facerec::Session session;
    facerec::Feature feature;
    facerec_face face;
    check(facerec_session_new(engine.get(), facerec::out(session)), path);
    check(facerec_feature_new(engine.get(), facerec::out(feature)), path);
    check(facerec_session_find(session.get(), &frame, FACEREC_SEARCH_PHOTO, FACEREC_PICK_LARGEST, &face), path);
    check(facerec_session_embed(session.get(), &frame, &face, feature.get()), path);
    return feature;
}

int main(int argc, char **argv) {
    if (argc != 3) die("usage", "compare A.ppm B.ppm");
    const facerec::Engine engine(load_engine());
    const auto a = describe(engine, argv[1]), b = describe(engine, argv[2]);
    facerec_comparison result;
    check(facerec_compare(engine.get(), a.get(), b.get(), 0, &result), "the comparison");
    std::puts(result.same ? "same person" : "different people");
    return result.same ? 0 : 1;
}
