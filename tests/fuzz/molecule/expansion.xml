<simulation>
<molecule orbitals="../../orbitals/data/casci.h5" jastrow="none">
<element name="H" pseudopotential="../../../inputs/water/H.ccECP.xml"/>
</molecule>
<qmc method="dmc"/>
</simulation>
