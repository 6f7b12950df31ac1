import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
} from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { bracketMatching } from '@codemirror/language';
import { setDiagnostics, type Diagnostic } from '@codemirror/lint';
import { Compartment, type EditorState, type Extension } from '@codemirror/state';
import { EditorView, keymap, lineNumbers, placeholder } from '@codemirror/view';
import {
  useEffect,
  useEffectEvent,
  useImperativeHandle,
  useRef,
  type ReactNode,
  type Ref,
} from 'react';
import type { Place } from '../api/http';
import { editorTheme } from './editorTheme';

/** The selection, or else all of the text. */
export interface Statement {
  text: string;
  from: number;
}

export interface EditorHandle {
  statement: () => Statement;
  insert: (text: string) => void;
  replaceAll: (text: string) => void;
  markMistake: (statement: Statement, place: Place, message: string) => void;
}

interface EditorProps {
  ref: Ref<EditorHandle>;
  initialText: string;
  language: Extension;
  onChange: (text: string) => void;
  onRun: (asPlan: boolean) => void;
}

const languageSlot = new Compartment();
const TOKEN = /^("[^"]*"|'[^']*'|\w+|.)/u;

function statementOf({ selection: { main }, doc }: EditorState): Statement {
  return main.empty
    ? { text: doc.toString(), from: 0 }
    : { text: doc.sliceString(main.from, main.to), from: main.from };
}

function mistakeIn(
  { text, from }: Statement,
  { line, column }: Place,
  message: string,
): Diagnostic {
  const lines = text.split('\n');
  const startOfLine = Array.from(lines[line - 1] ?? '')
    .slice(0, column - 1)
    .join('');
  const offset = [...lines.slice(0, line - 1), startOfLine].join('\n').length;
  const length = TOKEN.exec(text.slice(offset))?.[0].length ?? 0;
  return { from: from + offset, to: from + offset + length, severity: 'error', message };
}

export function Editor({ ref, initialText, language, onChange, onRun }: EditorProps): ReactNode {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const firstText = useRef(initialText);
  const changed = useEffectEvent(onChange);
  const run = useEffectEvent((asPlan: boolean) => {
    onRun(asPlan);
    return true;
  });

  useEffect(() => {
    if (!host.current) return;
    // In a shadow root CodeMirror needs no <style>, which the content security policy forbids.
    const root = host.current.shadowRoot ?? host.current.attachShadow({ mode: 'open' });
    const editor = new EditorView({
      parent: root,
      root,
      doc: firstText.current,
      selection: { anchor: firstText.current.length },
      extensions: [
        keymap.of([
          { key: 'Mod-Enter', run: () => run(false), shift: () => run(true) },
          { key: 'Tab', run: acceptCompletion },
          ...closeBracketsKeymap,
          ...defaultKeymap,
          ...historyKeymap,
        ]),
        EditorView.updateListener.of(({ docChanged, state, view }) => {
          if (!docChanged) return;
          changed(state.doc.toString());
          view.dispatch(setDiagnostics(state, []));
        }),
        EditorView.contentAttributes.of({ 'aria-label': 'Query' }),
        placeholder('Write SQL, or a native query in JSON'),
        languageSlot.of([]),
        autocompletion({ icons: false, interactionDelay: 0 }),
        lineNumbers(),
        history(),
        closeBrackets(),
        bracketMatching(),
        editorTheme,
      ],
    });
    view.current = editor;
    editor.focus();
    return () => editor.destroy();
  }, []);

  useEffect(() => {
    view.current?.dispatch({ effects: languageSlot.reconfigure(language) });
  }, [language]);

  useImperativeHandle(ref, () => ({
    statement: () => (view.current ? statementOf(view.current.state) : { text: '', from: 0 }),
    insert(text) {
      view.current?.dispatch(view.current.state.replaceSelection(text));
      view.current?.focus();
    },
    replaceAll(text) {
      view.current?.dispatch({
        changes: { from: 0, to: view.current.state.doc.length, insert: text },
      });
      view.current?.dispatch({ selection: { anchor: view.current.state.doc.length } });
      view.current?.focus();
    },
    markMistake(statement, place, message) {
      const state = view.current?.state;
      const { from, text } = statement;
      const isUnchanged = state?.sliceDoc(from, from + text.length) === text;
      if (!isUnchanged) return;
      const mistake = mistakeIn(statement, place, message);
      view.current?.dispatch(setDiagnostics(state, [mistake]), {
        effects: EditorView.scrollIntoView(mistake.from),
      });
    },
  }));

  return <div ref={host} className="editor" />;
}
