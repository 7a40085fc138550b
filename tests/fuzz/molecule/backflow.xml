<simulation>
<molecule xyz="beh2.xyz" basis="toy.nw" pseudopotential="toy.nw">
<backflow optimize="yes">
<transformation name="ee" type="e-e" function="Bspline">
<correlation speciesA="u" speciesB="u" size="3" rcut="3" cusp="0">
<coefficients id="uu" type="Array">0.1 0.05 0.01</coefficients>
</correlation>
</transformation>
<transformation name="eI" type="e-I" source="ion0">
<correlation elementType="Be" size="2" rcut="2"><coefficients id="eBe"/></correlation>
</transformation>
<transformation type="e-e-I" function="rational">
<correlation elementType="H" isize="1" esize="1" width="1" rcut="2">
<coefficients id="eeH">0.01 0 0.02 -0.01</coefficients>
</correlation>
</transformation>
<damping elementType="H" rcut="0.5"/>
</backflow>
</molecule>
<qmc method="optimize"><parameter name="vary">jastrow backflow</parameter></qmc>
</simulation>
