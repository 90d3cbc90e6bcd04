import { VLLM_ENVIRONMENT } from '../engine/vllm/keeper.ts';
import type { Member } from './gang.ts';

/**
 * glibc caches the slivers that it cuts off in aligning a tensor, and they then keep freed tensors' room from merging.
 * That costs an engine on the CPU 6% more memory. It can be changed only as a process starts.
 */
export const NO_SMALL_BLOCK_CACHES = 'glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0';

/** What a launcher decides about a member: where it listens and what it can reach. */
export interface Site {
  /** The address to listen on. */
  host: string;
  /** As many ports as `portsNeeded` says. */
  ports: number[];
  /** A private, writable folder that the member's processes share. */
  scratch: string;
  /** Where the learner's ranks meet: the first learner's address. */
  rendezvous: { host: string; port: number };
}

export interface Process {
  /** The container's name. A member's last process is its main one; those before it are sidecars. */
  name: string;
  /** `pso` is this package's command line, and `vllm` the keeper of src/engine/vllm. */
  program: 'pso' | 'python' | 'redis-server' | 'vllm';
  args: string[];
  env: Record<string, string>;
  gpus: number;
}

export function portsNeeded(member: Member): number {
  if (member.vllm) return 2;
  return member.role === 'reward' ? member.engines + 1 : Math.max(member.engines, 1);
}

/** The ports on which the coordinator calls a member. Only the first rank of a learner takes calls. */
export function servingPorts(member: Member, ports: number[]): number[] {
  if (member.role === 'rollout' && !member.vllm) return ports;
  return member.role === 'learner' && member.index > 0 ? [] : ports.slice(0, 1);
}

/** A member's processes. The launcher adds the variables of `protocol.ts` to each. */
export function processesOf(member: Member, site: Site): Process[] {
  const listen = { PSO_HOST: site.host, PSO_PORT: String(site.ports[0]) };
  if (member.role === 'coordinator') {
    const socket = `${site.scratch}/redis.sock`;
    const env = { ...listen, ...(member.redis && { PSO_REDIS_SOCKET: socket }) };
    return [
      ...(member.redis ? [redis(socket)] : []),
      { name: 'coordinator', program: 'pso', args: ['coordinator'], env, gpus: 0 },
    ];
  }
  if (member.vllm) return withVllm(member, site, listen);
  if (member.role !== 'reward') return [engine(member.role, member, site)];

  const judge = { ...site, host: '127.0.0.1', ports: site.ports.slice(1) };
  const env = { ...listen, PSO_JUDGE_PORTS: judge.ports.join(',') };
  const server: Process = { name: 'reward', program: 'pso', args: ['reward-server'], env, gpus: 0 };
  return member.engines > 0 ? [engine('judge', member, judge), server] : [server];
}

/** Only the main process can be called from outside. It reaches vLLM through socket files, and the companion on loopback. */
function withVllm(member: Member, site: Site, listen: Record<string, string>): Process[] {
  const { role, gpus } = member;
  const folder = { PSO_VLLM_FOLDER: `${site.scratch}/vllm` };
  const ports = site.ports.slice(1);
  const env = { ...listen, ...folder, PSO_VLLM_GPUS: String(gpus), PSO_COMPANION_PORT: String(ports[0]) };
  return [
    { name: 'vllm', program: 'vllm', args: [], env: { ...VLLM_ENVIRONMENT, ...folder }, gpus },
    engine('companion', { ...member, gpus: 0, engines: 1 }, { ...site, host: '127.0.0.1', ports }),
    { name: role, program: 'pso', args: [role === 'reward' ? 'reward-server' : 'vllm-front'], env, gpus: 0 },
  ];
}

/** Redis opens no TCP port, and persists nothing: the coordinator journals the memory beside its checkpoints. */
function redis(socket: string): Process {
  const args = [
    '--port',
    '0',
    '--unixsocket',
    socket,
    '--unixsocketperm',
    '770',
    '--save',
    '',
    '--loglevel',
    'warning',
  ];
  return { name: 'redis', program: 'redis-server', args, env: {}, gpus: 0 };
}

function engine(name: string, member: Member, site: Site): Process {
  const sharded = member.role === 'learner' && member.replicas * member.engines > 1;
  const env = {
    PSO_HOST: site.host,
    PSO_PORTS: site.ports.join(','),
    PSO_DEVICE: member.gpus > 0 ? 'cuda' : 'cpu',
    PSO_SHARDED: sharded ? '1' : '0',
    HF_HUB_OFFLINE: '1',
    ...(member.gpus === 0 && { GLIBC_TUNABLES: NO_SMALL_BLOCK_CACHES }),
  };
  const launcher = sharded || member.engines > 1 ? torchrun(member, sharded ? site.rendezvous : undefined) : [];
  return { name, program: 'python', args: [...launcher, '-m', 'pso_engine'], env, gpus: member.gpus };
}

/** Engines that are not the ranks of a learner meet only each other, on any free port. */
function torchrun(member: Member, rendezvous?: Site['rendezvous']): string[] {
  const { host, port } = rendezvous ?? { host: '127.0.0.1', port: 0 };
  const nodes = rendezvous ? [`--nnodes=${member.replicas}`, `--node-rank=${member.index}`] : [];
  const meeting = [`--master-addr=${host}`, `--master-port=${port}`];
  return ['-m', 'pso_engine.launch', `--nproc-per-node=${member.engines}`, ...nodes, ...meeting];
}
