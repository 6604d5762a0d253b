import type { ComponentChildren, VNode } from 'preact';
import type { Layout, Placed, Row } from './layout.js';
import { Step } from './step.js';

function Moment({ row, headings }: { row: Row; headings: Layout['headings'] }): VNode {
  const { left, right, across, undone, isSame, isParting } = row;
  const side = (name: 'left' | 'right', title: string, placed?: Placed): VNode | undefined =>
    placed && (
      <div class={name} role="group" aria-label={title}>
        <Step placed={placed} />
      </div>
    );
  return (
    <li class={`moment ${isSame ? 'same' : ''} ${isParting ? 'parting' : ''}`}>
      {isParting && (
        <p class="parting-line">
          <strong>They part here</strong>
        </p>
      )}
      {across && (
        <div class="across">
          <Step placed={across} />
        </div>
      )}
      {side('left', headings[0].title, left)}
      {side('right', headings[1].title, right)}
      {undone && (
        <div class="right" role="group" aria-label={headings[1].title}>
          <div class="act never">{undone}</div>
        </div>
      )}
    </li>
  );
}

/** Two sides of one time axis, which runs down the middle. `children` say how it ends. */
export function Sequence({ layout, children }: { layout: Layout; children?: ComponentChildren }): VNode {
  const { comparesRuns, headings, rows } = layout;
  return (
    <figure class={`card sequence ${comparesRuns ? 'of-runs' : 'of-parties'}`}>
      <div class="sides">
        {headings.map(({ title, note }) => (
          <div>
            <h3>{title}</h3>
            {note && <p class="hint">{note}</p>}
          </div>
        ))}
      </div>
      <ol class="bare moments" aria-label="Steps, in the order of time">
        {rows.map((row) => (
          <Moment row={row} headings={headings} />
        ))}
      </ol>
      {children && <figcaption>{children}</figcaption>}
    </figure>
  );
}
