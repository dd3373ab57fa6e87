/* Functions that give their names away, for test_firmware_funcs.py. */
#define APART __attribute__((noinline))
#define ASSERT(condition, name) ((condition) ? (void)0 : fail(#condition, "queue.cpp", __LINE__, name))

const char *volatile last;

APART void print(const char *format, const char *name)
{
	last = format;
	last = name;
}

[[noreturn]] APART void fail(const char *condition, const char *file, int, const char *name)
{
	for (;;)
		print(condition, last ? file : name);
}

struct Queue {
	int depth;
	int push(int n);
};

APART int Queue::push(int n)
{
	ASSERT(n > 0, __PRETTY_FUNCTION__);
	return depth += n;
}

APART void drainQueue(Queue *q)
{
	ASSERT(q->depth < 8, __func__);
	q->depth = 0;
}

APART void reset_engine()
{
	print("%s: timed out\n", __func__);
}

extern "C" void start(Queue *q, int n)
{
	q->push(n);
	drainQueue(q);
	reset_engine();
}
