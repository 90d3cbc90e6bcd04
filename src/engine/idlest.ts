export type OnIdlest<Server> = <Result>(work: (server: Server) => Promise<Result>) => Promise<Result>;

/** Gives each piece of work to whichever of `servers` has the least under way. */
export function onIdlest<Server>(servers: Server[]): OnIdlest<Server> {
  const loads = servers.map((server) => ({ server, calls: 0 }));
  return (work) => {
    const idlest = loads.reduce((best, next) => (next.calls < best.calls ? next : best));
    idlest.calls++;
    return work(idlest.server).finally(() => idlest.calls--);
  };
}
