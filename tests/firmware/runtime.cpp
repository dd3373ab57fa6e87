/* What RTKit would bring: the log, asserts, the crash report and the main loop. */
#include "firmware.h"

struct Mailbox {
	volatile u32 size;
	Command command;
};

Mailbox mailbox;
const char *volatile logRing[16];
static u32 logCount;

extern "C" APART void logPrint(const char *format, ...)
{
	logRing[logCount++ % 16] = format;
}

extern "C" APART void crashReport()
{
	u64 status, address;

	asm volatile("mrs %0, S3_3_C15_C8_0" : "=r"(status));
	asm volatile("mrs %0, S3_3_C15_C9_0" : "=r"(address));
	logPrint("crashReport: L2C_ERR_STS 0x%lx at 0x%lx\n", status, address);
	asm volatile("msr S3_3_C15_C8_0, %0" : : "r"(status));
}

extern "C" APART void assertFailed(const char *file, int line, const char *condition)
{
	logPrint("ASSERT: %s:%d: %s\n", file, line, condition);
	crashReport();
	for (;;)
		asm volatile("wfe");
}

extern "C" [[noreturn]] void firmwareMain()
{
	taskManager.init();
	for (;;) {
		asm volatile("wfi");
		if (mailbox.size)
			mailbox.size = (u32)dispatch(&mailbox.command, mailbox.size);
	}
}
