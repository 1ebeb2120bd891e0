// Questions about a task's nodes, and changes to their runs.

export const runOf = (task, id) => task.nodeRuns?.find((run) => run.id === id)

export function dependenciesOf({ stages }, id) {
  const index = stages.findIndex((stage) => stage.id === id)
  return stages[index].dependsOn ?? (index ? [stages[index - 1].id] : [])
}

export function readyIds(task) {
  const isUnblocked = (run) => dependenciesOf(task, run.id).every((id) => runOf(task, id).status === 'passed')
  return (task.nodeRuns ?? [])
    .filter((run) => ['pending', 'needs-revision'].includes(run.status) && isUnblocked(run))
    .map((run) => run.id)
}

/** The first busy node, else the first ready one, else one past the end. */
export function focusIndex(task) {
  const busy = task.nodeRuns?.find((run) => !['pending', 'needs-revision', 'passed'].includes(run.status))
  const index = task.stages.findIndex((stage) => stage.id === (busy?.id ?? readyIds(task)[0]))
  return index < 0 ? task.stages.length : index
}

/** The roots and their descendants, in plan order. */
export function affectedBy(task, rootIds) {
  const affected = new Set(rootIds)
  for (const id of affected) {
    for (const stage of task.stages) if (dependenciesOf(task, stage.id).includes(id)) affected.add(stage.id)
  }
  return task.stages.map((stage) => stage.id).filter((id) => affected.has(id))
}

export const changeRuns = (task, ids, change) =>
  task.nodeRuns?.map((run) => (ids.includes(run.id) ? { ...run, ...change } : run))

export const nextAttempts = (task, ids, evidenceAfterSeq) =>
  task.nodeRuns?.map((run) =>
    ids.includes(run.id) ? { id: run.id, attempt: run.attempt + 1, status: 'pending', evidenceAfterSeq } : run,
  )
