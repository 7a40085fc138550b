<simulation>
<molecule orbitals="beh2.trexio.h5" cutoff="0.01"/>
<qmc method="dmc"/>
</simulation>
