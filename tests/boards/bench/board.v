// What a simulator cannot take from the design: the PLL, and the jitter of the rings.

// Passes its input on, so the bench's clock is the system clock. Locks some cycles after reset.
module PLLE2_ADV (input CLKIN1, CLKFBIN, RST, PWRDWN, output CLKOUT0, CLKFBOUT, LOCKED);
  parameter CLKFBOUT_MULT = 0, CLKIN1_PERIOD = 0, CLKOUT0_DIVIDE = 0, CLKOUT0_PHASE = 0;
  parameter DIVCLK_DIVIDE = 0, REF_JITTER1 = 0, STARTUP_WAIT = 0;
  reg [15:0] settled = 0;
  always @(posedge CLKIN1) settled <= RST ? 0 : {settled, 1'b1};
  assign CLKOUT0 = CLKIN1, CLKFBOUT = 0, LOCKED = settled[15];
endmodule

module ring_stage #(parameter INIT = 0) (output reg O, input I0, I1);
  always @(posedge bike_soc.clk100) O <= $urandom;
endmodule
