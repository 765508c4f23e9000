# Builds and tests the Android and iOS packages with the real SDKs. A tag such as v0.1.0 attaches them to a release.
name: mobile

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: 1.93.1

jobs:
  android:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
      - uses: gradle/actions/setup-gradle@v4
        with:
          gradle-version: 8.14.3
      - name: Install Rust
        run: >
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
          --target aarch64-linux-android,armv7-linux-androideabi,x86_64-linux-android
      - name: Test on the JVM
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends junit4
          android/host-test/run
      - name: Build and check the AAR
        run: |
          android/build-aar
          android/check-aar
      - name: Build the sample with R8
        run: gradle -p android :sample:assembleRelease
      - name: Let the emulator use KVM
        run: |
          echo 'KERNEL=="kvm", GROUP="kvm", MODE="0666", OPTIONS+="static_node=kvm"' | sudo tee /etc/udev/rules.d/99-kvm.rules
          sudo udevadm control --reload-rules
          sudo udevadm trigger --name-match=kvm
      - name: Test on an emulator of the oldest Android that is supported
        uses: reactivecircus/android-emulator-runner@v2
        with:
          api-level: 24
          arch: x86_64
          script: gradle -p android :facerec:connectedAndroidTest
      - uses: actions/upload-artifact@v4
        with:
          name: android
          path: android/out/facerec.aar

  ios:
    runs-on: macos-15
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - name: Install Rust and XcodeGen
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal \
            --target aarch64-apple-ios,aarch64-apple-ios-sim,x86_64-apple-ios
          brew install xcodegen
      - name: Build the xcframework
        run: ios/build-xcframework
      - name: Build the sample for a device, and test on a simulator
        working-directory: ios/Sample
        run: |
          xcodegen
          xcodebuild build -scheme FaceRecSample -destination generic/platform=iOS CODE_SIGNING_ALLOWED=NO
          simulator=$(xcrun simctl list --json devices available |
            jq -r '[.devices[][] | select(.name | startswith("iPhone"))][0].udid')
          xcodebuild test -scheme FaceRecSample -destination "id=$simulator"
      - name: Pack the xcframework, alone and in its Swift package
        working-directory: ios
        run: |
          zip -qr CFaceRec.xcframework.zip CFaceRec.xcframework
          mkdir FaceRec
          cp -R Package.swift Sources CFaceRec.xcframework ../LICENSE-* FaceRec
          zip -qr FaceRec-package.zip FaceRec
      - uses: actions/upload-artifact@v4
        with:
          name: ios
          path: ios/*.zip

  release:
    if: github.ref_type == 'tag'
    needs: [android, ios]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Attach the packages
        run: |
          gh release view "$GITHUB_REF_NAME" || gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes
          gh release upload "$GITHUB_REF_NAME" --clobber facerec.aar ./*.zip
