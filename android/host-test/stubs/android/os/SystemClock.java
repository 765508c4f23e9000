package android.os;

/** Stands still except in `sleep`, so that no test waits. */
public final class SystemClock {
    private static volatile long now = 1_000_000;

    public static long elapsedRealtime() { return now; }
    public static void sleep(long ms) { now += ms; }
}
