/* The task manager, whose base is kept in its object, and a power domain at a constant address. */
#include "firmware.h"

#define SOURCE "./sne/drivers/tm/CSneTMDrvH14.cpp"

enum : u64 {
	ENGINE = 0x285c00000,
	TM_PUSH = 0x20400, /* the database does not have this one */
	TM_TQ_ENABLE = 0x20420,
	TM_EVENT_COUNT = 0x20428,
	TM_COMMITTED = 0x20458,
	TM_GATE = 0x2048c,
	TQ_STATUS = 0x20804,
	TQ_CONFIG = 0x20810,
	TQ_DOORBELL = 0x20818,
	TQ_STRIDE = 0x2c,
	POWER_STATE = 0x28e084008,
};

CSneTMDrv taskManager;
CPowerDrv power;

APART void CSneTMDrv::init()
{
	base = ENGINE;
	logPrint("CSneTMDrv::init() with %d queues\n", 8);
}

APART void CSneTMDrv::reset()
{
	REG(base + TM_TQ_ENABLE) = 0;
	counters[0] = 0;
}

APART bool CSneTMDrv::isIdle()
{
	return !(REG(base + TQ_STATUS) & 1);
}

APART void CSneTMDrv::enableQueues()
{
	REG(base + TM_TQ_ENABLE) = REG(base + TM_TQ_ENABLE) | (VERSION == 1 ? 0x1000 : 0x3000);
}

APART void CSneTMDrv::setPriority(u32 queueId, u32 priority)
{
	ASSERT(queueId < (8));
	ASSERT(priority < (64));

	volatile u32 &config = REG(base + TQ_CONFIG + queueId * TQ_STRIDE);

	config = (config & ~0x3fu) | priority;
}

APART void CSneTMDrv::push(u32 queueId, u32 address)
{
	ASSERT(queueId < (8));
	REG(base + TM_PUSH) = address;
	REG(base + TQ_DOORBELL + queueId * TQ_STRIDE) = 1;
	counters[queueId]++;
}

APART bool CSneTMDrv::waitTQIdle(u32 queueId)
{
	ASSERT(queueId < (8));
	for (u32 tries = 0; tries < (VERSION == 1 ? 1000 : 5000); tries++)
		if (REG(base + TQ_STATUS + queueId * TQ_STRIDE) & 1)
			return true;
	logPrint("waitTQIdle() for TQ(%d) failed\n", queueId);
	return false;
}

APART u32 CSneTMDrv::eventCount()
{
	return REG(base + TM_EVENT_COUNT);
}

#if VERSION == 1
APART u32 CSneTMDrv::committed()
{
	u32 word = REG(base + TM_COMMITTED);

	logPrint("committed: task %d of network %d\n", word & 0xffff, word >> 16);
	return word;
}
#else
APART void CSneTMDrv::openGate()
{
	if (counters[0] > counters[1])
		logPrint("openGate() with work in flight\n");
	REG(base + TM_GATE) = 3;
}
#endif

#undef SOURCE
#define SOURCE "./sne/drivers/power/CPowerDrv.cpp"

APART void CPowerDrv::reset()
{
	REG(POWER_STATE) = REG(POWER_STATE) & ~0xfu;
}

APART bool CPowerDrv::isIdle()
{
	return (REG(POWER_STATE) & 0xf0) == 0;
}

APART void CPowerDrv::powerUp()
{
	REG(POWER_STATE) = 0xf;

	u32 actual = REG(POWER_STATE) >> 4 & 0xf;

	ASSERT(actual == 0xf);
}
