/*
 * Ways to reach the registers of an M1, for test_firmware_mmio.py to compile. The comment above a
 * function lists all that it does, as: kind, register, bits, value and mask.
 */
typedef unsigned char u8;
typedef unsigned u32;
typedef unsigned long u64;

#define APART __attribute__((noinline, used))
#define REG(address) (*(volatile u32 *)(address))

#define ENGINE 0x26a000000
#define TM (ENGINE + 0x1c24000)
#define TQ (ENGINE + 0x1c25000)
#define QUEUE 0x148

struct driver {
	u64 counters[9];
	u64 base;
};

struct bystander {
	u64 counters[9];
	u32 *buffer;
};

struct controller {
	u64 flags[3];
	struct driver driver;
};

struct window {
	u32 size;
	u64 base;
};

struct manager {
	u32 addr, info, push, enable;
};

struct driver driver;
volatile u32 sink;
u64 variable;
u64 preset = TM;

APART void work(void)
{
	sink++;
}

/* write tm.PUSH 32 0x107 -; write tm.ADDR 32 - -; read tm.STATUS 32 - - */
APART u32 constants(u32 address)
{
	REG(TM) = address;
	REG(TM + 8) = 0x107;
	return REG(TM + 0x54);
}

/* write tm.ADDR 64 0x100000002 -; write tm.PUSH 8 0x5 -; read tm.COMMITTED 16 - - */
APART u32 widths(void)
{
	*(volatile u64 *)TM = 0x100000002;
	*(volatile u8 *)(TM + 8) = 5;
	return *(volatile unsigned short *)(TM + 0x44);
}

/* read tm.TQ_ENABLE 32 - -; modify tm.TQ_ENABLE 32 0x1000 0x1000 */
APART void set_bit(void)
{
	REG(TM + 0xc) |= 0x1000;
}

/* read tm.PUSH 32 - -; modify tm.PUSH 32 0x500 0x700 */
APART void set_field(void)
{
	REG(TM + 8) = (REG(TM + 8) & ~0x700u) | 0x500;
}

/* read tm.PUSH 32 - -; modify tm.PUSH 32 - 0x700 */
APART void insert_field(u32 queue)
{
	REG(TM + 8) = (REG(TM + 8) & ~0x700u) | (queue & 7) << 8;
}

/* read tm.STATUS 32 - 0x1 */
APART void poll(void)
{
	while (!(REG(TM + 0x54) & 1))
		work();
}

/* write tm.INFO 32 0x1 -; write tm.PUSH 32 0x2 - */
APART void across_calls(void)
{
	volatile struct manager *tm = (volatile struct manager *)TM;

	tm->info = 1;
	work();
	tm->push = 2;
}

/* write tq.PRIORITY[*] 32 - -; read tq.STATUS[*] 32 - - */
APART u32 stride(u32 queue, u32 priority)
{
	REG(TQ + 0x10 + (u64)queue * QUEUE) = priority;
	return REG(TQ + (u64)queue * QUEUE);
}

/* write tq.BAR1[*][*] 32 0x0 - */
APART void two_strides(int queue, int slot)
{
	REG(TQ + 0x20 + queue * QUEUE + slot * 4) = 0;
}

/* write tq.STATUS[*] 32 0x1 - */
APART void loop(u32 n)
{
#pragma GCC unroll 1
	for (u64 queue = 0; queue < n; queue++)
		REG(TQ + queue * QUEUE) = 1;
}

/* write tm.IRQ_ENABLE1 32 0x6 -; write tm.IRQ_ENABLE2 32 0x6 - */
APART void either(int second)
{
	REG(second ? TM + 0x70 : TM + 0x68) = 6;
}

/* write @0x26bc24ff0 32 0x3 - */
APART void unknown(void)
{
	REG(TM + 0xff0) = 3;
}

APART void driver_open(struct driver *d)
{
	d->base = ENGINE + 0x1c00000;
}

/* write tm.INFO 32 0x20001 -; write tq.NID1[*] 32 - - */
APART void driver_push(struct driver *d, u32 queue, u32 id)
{
	REG(d->base + 0x24004) = 0x20001;
	d->counters[0]++;
	REG(d->base + 0x250a0 + queue * QUEUE) = id;
}

/* read tm.IRQ_ACK 32 - -; modify tm.IRQ_ACK 32 0x2 0x2 */
APART void driver_acknowledge(struct driver *d)
{
	work();
	REG(d->base + 0x2406c) |= 2;
}

/* write tm.ERROR[1] 32 0x0 - */
APART void controller_clear(struct controller *c)
{
	REG(c->driver.base + 0x2405c) = 0;
}

APART void controller_open(struct controller *c)
{
	driver_open(&c->driver);
	controller_clear(c);
}

/* Its pointer is where the driver's base is. */
APART void bystander_fill(struct bystander *b)
{
	b->buffer[0] = 1;
	b->buffer[3] = 2;
}

/* write tm.IRQ_ACK 32 0x3 - */
APART void window_poke(const struct window *w)
{
	REG(w->base + 0x6c) = 3;
}

APART void on_the_stack(void)
{
	struct window w;

	w.size = sink;
	w.base = TM;
	window_poke(&w);
}

APART void variable_open(void)
{
	variable = TQ;
}

/* read tq.FREE[1] 32 - - */
APART u32 from_variable(void)
{
	return REG(variable + QUEUE + 0x14);
}

/* read tm.EVENT_COUNT[1] 32 - - */
APART u32 from_preset(void)
{
	return REG(preset + 0x28);
}

/* write tm.PUSH 32 0x9 - */
APART void write32(u64 address, u32 value)
{
	REG(address) = value;
}

/* read @0x26bc00000 32 - -; read tm.COMMITTED 32 - - */
APART u32 driver_read(struct driver *d, u32 offset)
{
	return REG(d->base + offset);
}

APART void start(struct bystander *b, struct controller *c)
{
	driver_open(&driver);
	driver_push(&driver, sink, sink);
	driver_acknowledge(&driver);
	sink = driver_read(&driver, 0x24044);
	write32(TM + 8, 9);
	bystander_fill(b);
	controller_open(c);
}
