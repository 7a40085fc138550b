<simulation>
<crystal orbitals="../../../inputs/diamond/diamond-twist.h5" tiling="1 1 1" meshfactor="0.5">
<element name="C" pseudopotential="toy_pp.data"/>
<jastrow type="Two-Body" function="rpa" longrange="yes"><parameter name="kc">2</parameter></jastrow>
</crystal>
<qmc method="vmc"/>
</simulation>
