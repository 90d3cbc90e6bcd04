import { Option, type Command } from 'commander';

const SHOWN = {
  '-n, --namespace <name>': 'as in kubectl',
  '--context <name>': 'as in kubectl',
  '--kubeconfig <file>': 'as in kubectl, whose other connection flags work too',
};

const OTHERS = [
  '-s, --server <url>',
  '--cluster <name>',
  '--user <name>',
  '--token <token>',
  '--as <user>',
  '--as-group <group>',
  '--as-uid <uid>',
  '--certificate-authority <file>',
  '--client-certificate <file>',
  '--client-key <file>',
  '--tls-server-name <name>',
  '--insecure-skip-tls-verify',
  // A switch takes no value in commander, and an optional one would swallow the run's name.
  '--insecure-skip-tls-verify=true',
  '--insecure-skip-tls-verify=false',
  '--request-timeout <duration>',
  '--cache-dir <folder>',
];

export const PSO_IMAGE = [
  '--image <image>',
  "the operator's image, where it cannot be found from the run or the cluster",
] as const;

/** Gives a command kubectl's flags. The list that it returns fills with those the user typed, ready to pass on. */
export function acceptKubectlFlags(command: Command): string[] {
  const given: string[] = [];
  const options = [
    ...Object.entries(SHOWN).map(([flags, help]) => new Option(flags, help)),
    ...OTHERS.map((flags) => new Option(flags).hideHelp()),
  ];
  for (const option of options) {
    command.addOption(option.helpGroup('Cluster options:'));
    // kubectl also takes -n=team, which reaches here as "=team".
    command.on(`option:${option.name()}`, (value?: string) => {
      given.push(value === undefined ? `${option.long}` : `${option.long}=${value.replace(/^=/, '')}`);
    });
  }
  return given;
}
