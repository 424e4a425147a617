// The section of a finned heat sink on a chip, in millimetres.
SetFactory("OpenCASCADE");
Rectangle(1) = {-8, -2, 0, 16, 2};
Rectangle(2) = {-24, 0, 0, 48, 4};
For fin In {0:5}
  Rectangle(3 + fin) = {-24 + 9.2*fin, 2, 0, 2, 24, 0.9};
EndFor
BooleanUnion(9) = {Surface{2}; Delete;}{Surface{3:8}; Delete;};
// This makes the two bodies share the nodes where they touch.
BooleanFragments{Surface{1}; Delete;}{Surface{9}; Delete;}

Physical Surface("chip") = {1};
Physical Surface("sink") = {9};
Physical Curve("underside") = Curve In BoundingBox{-9, -2.1, -1, 9, -1.9, 1};

Mesh.MeshSizeMax = 2;
Mesh.ElementOrder = 2;
