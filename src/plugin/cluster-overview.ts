import type { Phase } from '../api/phase.ts';
import type { Status } from '../api/status.ts';
import { phasesOf, stagesOf } from '../plan/phases.ts';
import type { Kubectl } from './kubectl.ts';
import type { Overview, PhaseOverview } from './overview.ts';
import { getTraining, hasEnded, podsOf, stateOf, type Training } from './trainings.ts';

export async function clusterOverview(kubectl: Kubectl, name: string): Promise<Overview> {
  const listed = podsOf(kubectl, { name });
  // Where both fail, the run's error is the clearer.
  void Promise.allSettled([listed]);
  const training = await getTraining(kubectl, name);
  const pods = await listed;
  const { status, spec, metadata } = training;
  return {
    name,
    place: `namespace ${metadata.namespace}`,
    phase: status.phase,
    activity: status.attempt && status.progress?.activity,
    phases: phasesOf(spec).map((phase) => phaseOverview(phase, status)),
    pods: pods.map((pod) => ({ name: pod.metadata?.name ?? '', state: stateOf(pod), node: pod.spec?.nodeName })),
    obstacle: status.obstacle,
    lastFailure: isNews(status) ? status.lastFailure : undefined,
    notices: [...status.phases, status].flatMap(({ notices }) => notices ?? []),
    next: nextCommands(training).join('\n') || undefined,
  };
}

function phaseOverview(name: Phase, status: Status): PhaseOverview {
  const record = status.phases.find((phase) => phase.name === name);
  if (!record) return { name, state: 'Waiting' };
  const { startTime, completionTime, reward, accuracy, rewardHistory, attempts } = record;
  const seconds =
    (Date.parse(completionTime ?? status.completionTime ?? new Date().toISOString()) - Date.parse(startTime)) / 1000;
  if (completionTime) return { name, state: 'Done', seconds, reward, accuracy, rewardHistory, attempts };
  const figures = { ...(status.progress?.totalSteps ? status.progress : {}), name, attempts };
  if (status.phase === 'Suspended' || status.phase === 'Failed')
    return { ...figures, state: status.phase, secondsLeft: undefined };
  return { ...figures, state: 'Running', seconds };
}

/** Whether the last failure still matters, and is not the obstacle too. */
function isNews({ phase, obstacle, lastFailure }: Status): boolean {
  return !hasEnded(phase) && !obstacle?.message.includes(lastFailure?.message ?? '');
}

function nextCommands({ metadata, spec, status }: Training): string[] {
  const command = (verb: string): string => `kubectl pso ${verb} ${metadata.name} -n ${metadata.namespace}`;
  if (status.phase === 'Succeeded') return [...(stagesOf(spec).length > 0 ? ['download'] : []), 'report'].map(command);
  if (status.phase === 'Suspended') return [command('resume')];
  // Bad input is no crash, and its message is all that the logs hold.
  const crashed = status.phases.at(-1)?.failures && status.lastFailure?.reason !== 'OutOfMemory';
  const logs = crashed ? [`${command('logs')} --failed`] : [];
  if (status.phase !== 'Failed') return logs;
  return [
    ...logs,
    'kubectl apply -f FILE    # after mending the spec',
    `${command('resume')}    # after mending anything else`,
  ];
}
