// A qemu plugin that prints how many guest instructions ran. Debian ships no plugin header, so the four
// functions of version 1 of the interface are declared here.
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*translated)(uint64_t, void *));
void qemu_plugin_register_vcpu_tb_exec_cb(void *block, void (*ran)(unsigned, void *), int flags, void *data);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*ended)(uint64_t, void *), void *data);
size_t qemu_plugin_tb_n_insns(const void *block);

int qemu_plugin_version = 1;
static uint64_t instructions; // The benchmark has one thread.

static void count(unsigned cpu, void *length) { instructions += (uintptr_t)length; }

static void watch(uint64_t id, void *block) {
    qemu_plugin_register_vcpu_tb_exec_cb(block, count, 0, (void *)qemu_plugin_tb_n_insns(block));
}

static void report(uint64_t id, void *data) { fprintf(stderr, "instructions %" PRIu64 "\n", instructions); }

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
    qemu_plugin_register_vcpu_tb_trans_cb(id, watch);
    qemu_plugin_register_atexit_cb(id, report, NULL);
    return 0;
}
