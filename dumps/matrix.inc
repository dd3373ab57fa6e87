# One layer of a language model: each token's 1024 values times a 1024 x 1024 matrix, which to the
# engine is a 1x1 convolution. Define the constants ROWS and COLUMNS, whose product is the tokens.
#
# The matrix is uint8, so that each core's share just fills its 64 KiB of kernel memory. It is all
# ones, and the scale makes each output the mean of its token.

.input  x  fp16 [1,1024,ROWS,COLUMNS]
.output y  fp16 [1,1024,ROWS,COLUMNS]

.const GROUPS = 1
.include "conv.inc"

task layer : conv {
  NE.KernelCfg  KernelFmt=uint8
  NE.MACCfg     BinaryPoint=0
  NE.PostScale=1.0 / C
  .weights kernel={
    repeat (C * C) uint8 1
  }
}
