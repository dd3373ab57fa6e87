/* anerun --self-test. */
#ifndef ANE_ANERUN_SELF_TEST_H
#define ANE_ANERUN_SELF_TEST_H

#include "cli/cli.h"
#include "device/device.h"

/* Before the device is opened. */
enum exit_status self_test_check_options(struct cli *cli);

enum exit_status self_test_command(struct cli *cli, struct device *dev);

#endif
