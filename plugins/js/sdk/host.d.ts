// The host gives this module. `wit/policy.wit` describes it, and `subject.js` is its typed face.
declare module "unwedge:policy/host@1.1.0";
