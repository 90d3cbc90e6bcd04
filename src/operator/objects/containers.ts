import type { V1EnvVar, V1Probe, V1ResourceRequirements } from '@kubernetes/client-node';
import type { Role } from '../../api/phase.ts';
import type { Attempt } from '../../api/status.ts';
import { keeperCommand } from '../../engine/vllm/keeper.ts';
import { GPU } from '../../kube/nodes.ts';
import type { Container } from '../../kube/objects.ts';
import { amountOf } from '../../kube/quantity.ts';
import { RESTRICTED_CONTAINER } from '../../kube/restricted.ts';
import type { Member } from '../../plan/gang.ts';
import { portsNeeded, processesOf, servingPorts, type Process, type Site } from '../../plan/processes.ts';
import { assign } from '../../plan/protocol.ts';
import { Failure } from '../../system/errors.ts';
import { SERVING_PORT } from '../pod-view.ts';
import type { Training } from '../training.ts';
import { imageOf, secretNameOf, type Settings } from './settings.ts';
import { COORDINATOR_PORT, dnsOf, hasSeveralLearners } from './support.ts';
import { foldersOf, SCRATCH } from './volumes.ts';

const FIRST_WORKER_PORT = 8100;
const RENDEZVOUS_PORT = 29_500;
const REDIS_OVERHEAD_MIB = 32;
/** vLLM's image is made for root. PyTorch asks for the user's name, and Gloo would listen on the pod's address. */
const IN_VLLM_IMAGE = { HOME: '/tmp', USER: 'pso', GLOO_SOCKET_IFNAME: 'lo' };
/** Exits with 0 once every port named takes a connection. The kubelet cannot reach a judge, which is on loopback. */
const PORTS_ARE_OPEN =
  "import socket,sys\nfor p in sys.argv[1:]: socket.create_connection(('127.0.0.1',int(p))).close()";

/** The pod that is being built. */
export interface Subject {
  training: Training;
  attempt: Attempt;
  member: Member;
  settings: Settings;
}

export function hardened(
  training: Training,
  settings: Settings,
  process: Pick<Process, 'name' | 'program' | 'gpus'>,
): Container {
  return {
    name: process.name,
    image: imageOf(training.spec, settings, process),
    imagePullPolicy: training.spec.images?.pullPolicy ?? settings.images.pullPolicy,
    securityContext: RESTRICTED_CONTAINER,
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
}

/** One for each of the member's processes, the main one last. */
export function containersOf(subject: Subject): Container[] {
  const { training, member, settings } = subject;
  const site = siteOf(subject);
  const serving = servingPorts(member, site.ports);
  return processesOf(member, site).map((process) => {
    const isMain = process.name === member.role;
    const resources = resourcesOf(subject, process);
    return {
      ...hardened(training, settings, process),
      command: process.program === 'vllm' ? keeperCommand('vllm') : [process.program, ...process.args],
      env: envOf(subject, process, resources),
      ports: isMain
        ? serving.map((containerPort, index) => ({ name: SERVING_PORT + index, containerPort }))
        : undefined,
      resources,
      startupProbe: probeOf(process, isMain ? serving : site.ports.slice(1)),
    };
  });
}

function siteOf({ training, attempt, member }: Subject): Site {
  const first = member.role === 'coordinator' ? COORDINATOR_PORT : FIRST_WORKER_PORT;
  const { hostname, subdomain } = dnsOf(training, attempt, { role: 'learner', index: 0 });
  return {
    host: '0.0.0.0',
    ports: Array.from({ length: portsNeeded(member) }, (_, index) => first + index),
    scratch: SCRATCH,
    rendezvous: { host: hasSeveralLearners(attempt) ? `${hostname}.${subdomain}` : '127.0.0.1', port: RENDEZVOUS_PORT },
  };
}

/** There is no readiness or liveness probe: a busy worker would fail it, and the coordinator notices a hung one. */
function probeOf({ program, args }: Process, ports: number[]): V1Probe | undefined {
  const timing = { periodSeconds: 1, timeoutSeconds: 5, failureThreshold: 1800 };
  const exec = (...command: string[]): V1Probe => ({ exec: { command }, ...timing });
  if (program === 'redis-server') return exec('test', '-S', String(args[args.indexOf('--unixsocket') + 1]));
  if (program === 'vllm' || ports[0] === undefined) return undefined;
  if (program === 'python') return exec('python', '-IS', '-c', PORTS_ARE_OPEN, ...ports.map(String));
  return { httpGet: { path: '/healthz', port: ports[0] }, ...timing };
}

function resourcesOf({ training, member }: Subject, { program, gpus }: Process): V1ResourceRequirements {
  if (program === 'redis-server') {
    const mebibytes = Math.ceil((training.status?.memoryBytes ?? 0) / 2 ** 20) + REDIS_OVERHEAD_MIB;
    return { requests: { cpu: '50m', memory: `${mebibytes}Mi` } };
  }
  // A role's resources are for its engine, where it has one.
  const isEngine = program === (member.vllm ? 'vllm' : 'python');
  const given = isEngine || member.engines === 0 ? givenResources(training, member.role) : undefined;
  const limits = { ...given?.limits, ...(gpus > 0 && { [GPU]: gpus }) };
  // Kubernetes takes a limit as the request, and refuses a request above it.
  const defaults = Object.entries(defaultRequests(program, gpus)).filter(([name]) => !(name in limits));
  return { requests: asText({ ...Object.fromEntries(defaults), ...given?.requests }), limits: asText(limits) };
}

/** The plan counts GPUs by `gpus` alone, so any named here would be overruled, or held in a phase that uses none. */
function givenResources({ spec }: Training, role: Role): Training['spec'][Role]['resources'] {
  const { resources } = spec[role];
  if (!(GPU in { ...resources?.requests, ...resources?.limits })) return resources;
  const advice = 'Remove it, and set gpus in spec.learner, spec.rollout or spec.reward.';
  throw new Failure('InvalidPod', `spec.${role}.resources names ${GPU}. ${advice}`);
}

function defaultRequests(program: Process['program'], gpus: number): Record<string, string> {
  if (gpus > 0) return { cpu: String(gpus), memory: `${8 * gpus}Gi` };
  return { cpu: '100m', memory: program === 'pso' ? '256Mi' : '512Mi' };
}

function asText(quantities: Record<string, string | number>): Record<string, string> {
  return Object.fromEntries(Object.entries(quantities).map(([name, quantity]) => [name, String(quantity)]));
}

function envOf(subject: Subject, process: Process, { requests, limits }: V1ResourceRequirements): V1EnvVar[] {
  if (process.program === 'redis-server') return [];
  if (process.program === 'vllm')
    return Object.entries({ ...process.env, ...IN_VLLM_IMAGE }).map(([name, value]) => ({ name, value }));
  const values = { ...process.env, ...(process.name === 'coordinator' && assignmentOf(subject)) };
  // Left alone, PyTorch starts a thread for every core of the node.
  const threads = Math.floor(amountOf(limits?.cpu ?? requests?.cpu ?? 1) / subject.member.engines) || 1;
  return [
    // The kubelet expands $(NAME), and reads $$ as $.
    ...Object.entries(values).map(([name, value]) => ({ name, value: value.replaceAll('$', () => '$$') })),
    ...(process.program === 'python' ? [{ name: 'OMP_NUM_THREADS', value: String(threads) }] : []),
    ...Object.entries(secretsOf(subject, process)).flatMap(([name, secretKeyRef]) =>
      secretKeyRef ? { name, valueFrom: { secretKeyRef } } : [],
    ),
  ];
}

function assignmentOf({ training, attempt }: Subject): Record<string, string> {
  const roles = Object.keys(attempt.replicas) as Role[];
  const given = { name: training.metadata.name, phase: attempt.phase, roles, folders: foldersOf(training) };
  return { PSO_ASSIGNMENT: JSON.stringify(assign(training.spec, given)), PSO_OUTCOME_FILE: '/dev/termination-log' };
}

type SecretKey = { name: string; key: string } | undefined;

function secretsOf({ training, settings }: Subject, { name, program }: Process): Record<string, SecretKey> {
  const { hubTokenSecret, learner, stageII } = training.spec;
  return {
    PSO_TOKEN: { name: secretNameOf(training, settings), key: 'token' },
    HF_TOKEN: name === 'coordinator' ? hubTokenSecret : undefined,
    RAY_AUTH_TOKEN: name === 'coordinator' ? learner.ray?.tokenSecret : undefined,
    PSO_JUDGE_API_KEY: program === 'pso' ? stageII?.judge?.endpoint?.apiKeySecret : undefined,
  };
}
