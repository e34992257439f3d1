package view

import "strings"

// Candidate is a word that a shell may offer, and what it stands for.
type Candidate struct{ Word, About string }

// Candidates prints one candidate a line, with a tab before any description.
func (v *View) Candidates(list []Candidate) {
	for _, candidate := range list {
		v.Lines(strings.TrimSuffix(candidate.Word+"\t"+candidate.About, "\t"))
	}
}

// Shells lists the shells that have a completion script.
func Shells() []string { return []string{"bash", "zsh", "fish", "powershell"} }

// CompletionScript is a shell's script, or "". Each only passes words to
// loadout and quotes the answer, so that a saved copy does not go out of date.
func CompletionScript(shell string) string {
	return map[string]string{
		"bash": bashScript, "zsh": zshScript, "fish": fishScript, "powershell": powershellScript,
	}[shell]
}

const bashScript = `# Add to ~/.bashrc: eval "$(loadout completion bash)"
_loadout() {
  local line=${COMP_LINE:0:COMP_POINT} words=('') piece word candidate
  # Bash also splits at : and =, so join the pieces that no space parts.
  for piece in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
    if [[ $line == [[:space:]]* ]]; then
      words+=('')
      line=${line#"${line%%[![:space:]]*}"}
    fi
    word=${line:0:${#piece}}
    line=${line:${#piece}}
    words[${#words[@]}-1]+=${word//[\"\'\\]/}
  done
  word=${words[${#words[@]}-1]}
  local kept=${word%"${2//\\/}"}
  COMPREPLY=()
  while IFS=$'\t' read -r candidate _; do
    printf -v candidate %q "${candidate#"$kept"}"
    COMPREPLY+=("${candidate//\\,/,}")
  done < <("${1/#\~\//$HOME/}" completion "--word=$word" -- "${words[@]:1:${#words[@]}-2}" 2>/dev/null)
}
complete -o default -F _loadout loadout`

const zshScript = `#compdef loadout
# Add to ~/.zshrc, after compinit: eval "$(loadout completion zsh)"
_loadout() {
  local word about
  local -a found
  "${(Q)words[1]}" completion "--word=${(Q)PREFIX}" -- "${(@Q)words[2,CURRENT-1]}" 2>/dev/null |
    while IFS=$'\t' read -r word about; do
      found+=("${word//:/\\:}${about:+:$about}")
    done
  _describe loadout found || _files
}
if [[ $funcstack[1] == _loadout ]]; then
  _loadout "$@"
else
  compdef _loadout loadout
fi`

const fishScript = `# Save it: loadout completion fish > ~/.config/fish/completions/loadout.fish
function __loadout_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l found ($words[1] completion "--word=$word" -- $words[2..] 2>/dev/null)
    if set -q found[1]
        printf '%s\n' $found
    else
        __fish_complete_path "$word"
    end
end
complete -c loadout -f -a '(__loadout_complete)'`

const powershellScript = `# Add to $PROFILE: loadout completion powershell | Out-String | Invoke-Expression
Register-ArgumentCompleter -Native -CommandName loadout -ScriptBlock {
  param($word, $command, $cursor)
  $before = @($command.CommandElements | Where-Object { $_.Extent.EndOffset -lt $cursor } |` +
	` ForEach-Object { $_.Extent.Text.Trim('''"') })
  $arguments = @('completion', "--word=$word", '--') + @($before | Select-Object -Skip 1)
  & $before[0] @arguments 2>$null | ForEach-Object {
    $name, $about = $_ -split '\t', 2
    $text = $name
    if ($name -match '[^\w.:/=-]') {
      $text = "'" + [System.Management.Automation.Language.CodeGeneration]::EscapeSingleQuotedStringContent($name) + "'"
    }
    if (-not $about) { $about = $name }
    [System.Management.Automation.CompletionResult]::new($text, $name, 'ParameterValue', $about)
  }
}`
