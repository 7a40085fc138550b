<simulation>
<qmcsystem>
<simulationcell><lattice>7.8 0.6 -0.4 1.6 4.2 0.4 -0.7 0.9 4.6</lattice></simulationcell>
<particleset name="ion0">
<group name="He"><charge>2</charge></group>
<group name="H"><charge>1</charge></group>
<attrib name="ionid">H He H H He H</attrib>
<attrib name="position">
1.9 1.6 1.2
0.1 0.2 -0.1
1.4 2.1 7.1
5.8 1.9 1
4 0.5 -0.3
5.3 2.4 6.9
</attrib>
</particleset>
<particleset name="e" random="yes"><group name="u" size="4"><charge>-1</charge></group></particleset>
<wavefunction>
<determinantset type="MolecularOrbital" href="../../orbitals/data/crystal-complex.h5"
twist="0.3073412955 -0.4055271629 0.6724755383">
<slaterdeterminant><determinant size="4"><coefficient/></determinant></slaterdeterminant>
</determinantset>
</wavefunction>
<hamiltonian></hamiltonian>
</qmcsystem>
<qmc method="vmc"/>
</simulation>
