import { objectName } from './rule.ts';

export const CLAIM_SCHEME = 'pvc://';

/** The parts of pvc://claim/path, if `address` is one that stays inside a claim. */
export function parseClaimAddress(address: string): { claim: string; path: string } | undefined {
  if (!address.startsWith(CLAIM_SCHEME)) return undefined;
  const [claim = '', ...path] = address.slice(CLAIM_SCHEME.length).split('/');
  return objectName.safeParse(claim).success && !path.includes('..') ? { claim, path: path.join('/') } : undefined;
}

export const notAClaimAddress = (address: string): string =>
  `${address} is not of the form pvc://claim/path, where the path must not contain "..".`;
