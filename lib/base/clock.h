/* Time for deadlines and measurements. */
#ifndef ANE_BASE_CLOCK_H
#define ANE_BASE_CLOCK_H

/* Since some moment in the past. It never goes back. */
double clock_seconds(void);

/* A signal may cut it short. */
void clock_sleep(double seconds);

#endif
