import { objectName } from './rule.ts';

export const CLAIM_SCHEME = 'pvc://';

/** The parts of pvc://claim/path, if `address` is one that stays inside a claim. */
export function parseClaimAddress(address: string): { claim: string; path: string } | undefined {
  if (!address.startsWith(CLAIM_SCHEME)) return undefined;
  const [claim = '', ...path] = address.slice(CLAIM_SCHEME.length).split('/');
  return objectName.safeParse(claim).success && !path.includes('..') ? { claim, path: path.join('/') } : undefined;
}

export const notAClaimAddress = (address: string): string =>
  `${address} must be of the form pvc://claim/path, and must not contain "..".`;
