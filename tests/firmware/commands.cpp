/* The table of host commands, and their handlers. */
#include "firmware.h"

#define SOURCE "./sne/controller/CController.cpp"

struct CommandName {
	u64 id;
	const char *name;
};

extern const CommandName commandNames[] = {
	{ 0x0000, "CSNE_CMD_START" },
	{ 0x0001, "CSNE_CMD_STOP" },
	{ 0x0002, "CSNE_CMD_RESET" },
	{ 0x0003, "CSNE_CMD_CONFIG_GET" },
	{ 0x0006, "CSNE_CMD_BUILDINFO" },
	{ 0x0011, "CSNE_CMD_PING" },
#if VERSION == 1
	{ 0x0024, "CSNE_CMD_SUSPEND" },
	{ 0x0204, "CSNE_CMD_PROCEDURE_CALL" },
	{ 0x0403, "CSNE_CMD_INFERENCE_CALL" }, /* not the number that the database has */
#else
	{ 0x0204, "CSNE_CMD_PROCEDURE_CALL" },
	{ 0x0404, "CSNE_CMD_INFERENCE_CALL" },
	{ 0x0500, "CSNE_CMD_MADE_UP" },
#endif
};

/* It looks like a command, but is not in the table. */
const char *endpointType = "CSNE_CMD_IPC_ENDPOINT_TYPE_DATA_CHAINING";

APART const char *commandName(u32 id)
{
#pragma clang loop unroll(disable)
	for (const CommandName &entry : commandNames)
		if (entry.id == id)
			return entry.name;
	return "unknown";
}

APART static int handleReset(u32 insize)
{
	ASSERT(insize == sizeof(struct Command));
	callFirstVirtual(&taskManager);
	callFirstVirtual(&power);
	return 0;
}

APART static int handleBuildInfo()
{
	if (VERSION == 1) {
		logPrint("built %s %s\n", "Mar  3 2025", "09:15:02");
		logPrint("in %s\n", "/AppleInternal/Library/BuildRoots/0a1b2c3d-1111-2222-3333-444455556666/ane");
	} else {
		logPrint("built %s %s\n", "Oct 21 2026", "23:41:57");
		logPrint("in %s\n", "/AppleInternal/Library/BuildRoots/f9e8d7c6-9999-8888-7777-666655554444/ane");
	}
	return 0;
}

APART static int handleCall(const Command *command)
{
	taskManager.setPriority(command->arguments[0], 2);
	taskManager.push(command->arguments[0], command->arguments[1]);
	return taskManager.waitTQIdle(command->arguments[0]) ? 0 : -1;
}

APART int dispatch(const Command *command, u32 size)
{
	switch (command->id) {
	case 0x0000:
		power.powerUp();
		taskManager.enableQueues();
		return 0;
	case 0x0001:
		power.reset();
		return 0;
	case 0x0002:
		return handleReset(size);
	case 0x0003:
		return (int)taskManager.eventCount() + 1;
	case 0x0004:
#if VERSION == 1
		return (int)taskManager.committed() & 0xff;
#else
		taskManager.openGate();
		return 0;
#endif
	case 0x0006:
		return handleBuildInfo();
	case 0x0204:
		return handleCall(command);
	default:
		logPrint("CSNE_CMD_ not handled: %s\n", commandName(command->id));
		return -1;
	}
}
