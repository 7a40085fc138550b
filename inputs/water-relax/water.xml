<simulation>
  <molecule xyz="water.xyz" method="lda" basis="ccecp-cc-pvtz" pseudopotential="ccecp"/>
  <qmc method="relax"/>
</simulation>
