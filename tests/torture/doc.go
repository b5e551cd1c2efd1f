// Package torture breaks the daemon, its servers and their links while writers move points between
// players, and holds the indexes to their defining queries throughout, and a cache to its table.
//
// One index is slow now and then, and so comes and goes between lanes. Another is a join with a
// window of time. The lasting indexes are replaced in turn. The first starts as the last release stored it.
//
// Nothing may repair an index meanwhile: scheduled reconciling is off, and an index that does not go
// straight from pending through building to ready fails the run.
//
// By default the run is a short one. These flags change it:
//
//	-faults  how many faults to inflict, half with the target in the source and half with it apart
//	-seed    decides the faults and each writer's moves, though not how they fall in time
package torture
