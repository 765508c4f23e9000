package android.system;

public final class OsConstants {
    // Not a constant that the compiler may inline, as on Android.
    public static final int O_RDONLY = Integer.valueOf(0);
}
