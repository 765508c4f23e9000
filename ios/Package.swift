// swift-tools-version:5.9
import PackageDescription

let package = Package(
    name: "FaceRec",
    platforms: [.iOS(.v15)],
    products: [.library(name: "FaceRec", targets: ["FaceRec"])],
    targets: [
        // What `build-xcframework` makes.
        .binaryTarget(name: "CFaceRec", path: "CFaceRec.xcframework"),
        .target(name: "FaceRec", dependencies: ["CFaceRec"], resources: [.copy("PrivacyInfo.xcprivacy")]),
    ]
)
