import type { Phase } from '../api/phase.ts';
import type { Status } from '../api/status.ts';
import { phasesOf, stagesOf } from '../plan/phases.ts';
import type { Kubectl } from './kubectl.ts';
import type { Overview, PhaseOverview } from './overview.ts';
import { getTraining, podsOf, stateOf, type Training } from './trainings.ts';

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
    lastFailure: status.phase === 'Failed' ? undefined : status.lastFailure,
    notices: status.notices ?? [],
    next: nextCommand(training),
  };
}

function phaseOverview(name: Phase, status: Status): PhaseOverview {
  const record = status.phases.find((phase) => phase.name === name);
  if (!record) return { name, state: 'Waiting' };
  const { startTime, completionTime, reward, accuracy, rewardHistory } = record;
  const seconds =
    (Date.parse(completionTime ?? status.completionTime ?? new Date().toISOString()) - Date.parse(startTime)) / 1000;
  if (completionTime) return { name, state: 'Done', seconds, reward, accuracy, rewardHistory };
  const figures = { ...(status.progress?.totalSteps ? status.progress : {}), name };
  if (status.phase === 'Suspended' || status.phase === 'Failed')
    return { ...figures, state: status.phase, secondsLeft: undefined };
  return { ...figures, state: 'Running', seconds };
}

function nextCommand({ metadata, spec, status }: Training): string | undefined {
  const command = (verb: string): string => `kubectl pso ${verb} ${metadata.name} -n ${metadata.namespace}`;
  if (status.phase === 'Succeeded') return command(stagesOf(spec).length > 0 ? 'download' : 'report');
  if (status.phase === 'Suspended') return command('resume');
  return status.lastFailure && `${command('logs')} --failed`;
}
