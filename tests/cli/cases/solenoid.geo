// A thick air-core coil about the z axis in a ball of air: the quarter x >= 0, y >= 0, in metres.
// gmsh -3 solenoid.geo && gzip -9n solenoid.msh
SetFactory("OpenCASCADE");
r1 = 0.02; r2 = 0.04; l = 0.1;
Cylinder(11) = {0, 0, -l/2, 0, 0, l, r2, Pi/2};
Cylinder(12) = {0, 0, -l/2, 0, 0, l, r1, Pi/2};
BooleanDifference(1) = {Volume{11}; Delete;}{Volume{12}; Delete;};
Sphere(20) = {0, 0, 0, 0.4, -Pi/2, Pi/2, Pi/2};
BooleanFragments{Volume{20}; Delete;}{Volume{1}; Delete;}

air[] = Volume{:};
air[] -= {1};
e = 1e-4;
Physical Volume("winding", 1) = {1};
Physical Volume("air", 2) = {air[]};
Physical Surface("inlet", 11) = Surface In BoundingBox{r1 - e, -e, -l/2 - e, r2 + e, e, l/2 + e};
Physical Surface("outlet", 12) = Surface In BoundingBox{-e, r1 - e, -l/2 - e, e, r2 + e, l/2 + e};

Field[1] = MathEval;
Field[1].F = "0.0045 + 0.25*Sqrt(Max(Sqrt(x^2+y^2)-0.04,0)^2 + Max(Abs(z)-0.055,0)^2)";
Background Field = 1;
Mesh.MeshSizeExtendFromBoundary = 0;
Mesh.MeshSizeFromPoints = 0;
