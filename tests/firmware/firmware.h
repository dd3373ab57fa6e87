/*
 * A small firmware in the style of the engine's, as a subject for anefw. It is never run, and holds
 * nothing of Apple's but names and addresses that have been published for the M2 Pro (t602x).
 * VERSION is 1 or 2; test_firmware_diff.py lists what differs.
 */
#pragma GCC visibility push(hidden) /* so that data is reached by adr, and not through a table */

typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long u64;

#define APART __attribute__((noinline))
#define REG(address) (*(volatile u32 *)(address))

/* Everything moves down a few lines in the second version, as it does in real life. */
#define ASSERT(condition)                                                           \
	do {                                                                        \
		if (!(condition))                                                   \
			assertFailed(SOURCE, __LINE__ + 7 * VERSION, #condition); \
	} while (0)

extern "C" {
[[noreturn]] void assertFailed(const char *file, int line, const char *condition);
void logPrint(const char *format, ...);
void callFirstVirtual(void *object);
}

class CDriver {
public:
	virtual void reset() = 0;
	virtual bool isIdle() = 0;
};

class CSneTMDrv : public CDriver {
public:
	void init();
	void reset() override;
	bool isIdle() override;
	void enableQueues();
	void setPriority(u32 queue, u32 priority);
	void push(u32 queue, u32 address);
	bool waitTQIdle(u32 queue);
	u32 eventCount();
	u32 committed(); /* only in version 1 */
	void openGate(); /* only in version 2 */

private:
	u64 counters[8];
	u64 base; /* at +0x48 */
};

class CPowerDrv : public CDriver {
public:
	void reset() override;
	bool isIdle() override;
	void powerUp();
};

struct Command {
	u32 flags;
	u16 id;
	u32 arguments[2];
};

extern CSneTMDrv taskManager;
extern CPowerDrv power;

const char *commandName(u32 id);
int dispatch(const Command *command, u32 size);
