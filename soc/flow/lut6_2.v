// nextpnr cannot route the O5 output of a LUT6_2, so each one becomes two plain LUTs.
module LUT6_2 #(parameter [63:0] INIT = 0) (output O6, O5, input I0, I1, I2, I3, I4, I5);
  parameter _TECHMAP_CONSTMSK_I5_ = 0, _TECHMAP_CONSTVAL_I5_ = 0;
  LUT5 #(.INIT(INIT[31:0])) low (.O(O5), .I0(I0), .I1(I1), .I2(I2), .I3(I3), .I4(I4));
  if (_TECHMAP_CONSTMSK_I5_ && _TECHMAP_CONSTVAL_I5_ === 1'b1)
    LUT5 #(.INIT(INIT[63:32])) high (.O(O6), .I0(I0), .I1(I1), .I2(I2), .I3(I3), .I4(I4));
  else
    LUT6 #(.INIT(INIT)) high (.O(O6), .I0(I0), .I1(I1), .I2(I2), .I3(I3), .I4(I4), .I5(I5));
endmodule
